"""Complex built-ins that CANN refuses or runs off the AI cores, computed by its real operators."""
