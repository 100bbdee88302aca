"""The checking model of a chip, on which the AscendC sources run on the host."""
