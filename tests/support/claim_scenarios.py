"""A small scenario with three claims, a feed and platform interventions."""

CLAIMS_AND_FEED = {
    "steps": 12,
    "replicates": 3,
    "network": {"size": 80},
    "claims": {"warming": {"gateway": "science"}, "science": {}, "hoax": {"truth": False, "links": {"science": -0.5}}},
    "feed": {"ranking": "engagement"},
    "agents": {"false_share": 0.2},
    "groups": {
        "left": {"share": 0.5, "favours": True, "claims": {"hoax": {"favours": False, "myside": 0.2}}},
        "right": {"share": 0.5},
    },
    "campaigns": [{"false_share": 0.3, "claims": "hoax"}],
    "arms": {
        "friction": {"kind": "friction", "at": 2, "reshare_limit": 1},
        "labels": {"kind": "fact_check", "at": 4, "label_delay": 0, "claims": "hoax"},
    },
}
