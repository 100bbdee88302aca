"""How tsqr divides its work on Ascend."""
