"""Learning a survey's own post designs from its corrections."""
