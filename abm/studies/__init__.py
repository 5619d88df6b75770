"""The kinds of study, one subpackage each, and the protocol that they share."""
