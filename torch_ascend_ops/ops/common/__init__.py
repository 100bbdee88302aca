"""Code that the families of operators share."""
