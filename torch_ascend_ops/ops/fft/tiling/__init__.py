"""How the transforms divide their work on Ascend."""
