import pytest
import torch


@pytest.fixture(autouse=True)
def restored_thread_count():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
