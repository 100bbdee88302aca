"""The choice of a back end for each call."""
