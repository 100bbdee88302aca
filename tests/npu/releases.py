"""Skips the cases that the manual says need torch 2.9."""

import pytest
import torch


def skip_before_2_9(applies):
    if applies and torch.__version__ < "2.9":
        pytest.skip("before torch 2.9, torch_npu's own derivative of this call cannot be replaced")
