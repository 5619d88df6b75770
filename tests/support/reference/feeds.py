"""Stage 4 under a feed."""

from types import SimpleNamespace

from abm.extend import find_extension
from support.reference.draws import choose_option, to_uniform


def score_post(ranking, post, last_report, inside, outside):
    """None for a user's ranking."""
    agreement = 0 if last_report is None else post.item.strength if last_report else -post.item.strength
    return {
        "random": 0,
        "chronological": post.step,
        "popular": inside + outside,
        "engagement": agreement,
        "diverse": -agreement,
        "bridging": min(inside + 1, outside),
    }.get(ranking)


def choose_author(claim, own, first_neighbour, doses, draws):
    """The agent whose post is read, or None. `own` is the state of the reader after stage 3."""
    feed, agents, reader = claim.scenario.feed, claim.agents, draws.agent
    ranking = feed.ranking
    for dose in doses:
        if dose.is_triggered("ranking_weight", draws):
            ranking = dose.intervention.ranking

    def draw_candidate(index):
        bits, recommendation = draws.draw_bits("feed", index)
        if to_uniform(recommendation) < feed.recommended_share:
            return choose_option(range(len(agents)), bits)
        return claim.society.pick_neighbour(reader, bits) if index else first_neighbour

    def is_readable(author):
        post = None if author is None else agents[author].post
        return post is not None and draws.step - post.item.created <= feed.max_age

    def score_author(author):
        post = agents[author].post
        inside, outside = (claim.reshare_counts[post.item, is_inside] for is_inside in (True, False))
        report, groups = agents[reader].report, claim.society.groups
        if (score := score_post(ranking, post, report, inside, outside)) is not None:
            return score
        return find_extension("feed_ranking", ranking).function(
            SimpleNamespace(credence=own.credence, report=bool(report), silent=report is None, perceived_support=own.q),
            SimpleNamespace(
                credence=agents[author].credence,
                report=agents[author].report,
                same_group=groups[author] == groups[reader],
            ),
            SimpleNamespace(
                strength=post.item.strength,
                fabricated=post.item.fabricated,
                age=draws.step - post.item.created,
                post_age=draws.step - post.step,
                depth=post.depth,
                ingroup_reshares=inside,
                outgroup_reshares=outside,
            ),
        )

    candidates = [draw_candidate(index) for index in range(feed.candidates)]
    # Of equal scores, `max` returns the earliest.
    return max(filter(is_readable, candidates), key=score_author) if is_readable(candidates[0]) else None
