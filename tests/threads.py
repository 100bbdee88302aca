import torch


def with_threads(count, operator, *args, **kwargs):
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        return operator(*args, **kwargs)
    finally:
        torch.set_num_threads(before)
