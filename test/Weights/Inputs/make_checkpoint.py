"""Writes mindspore.ckpt, which is kept beside this. Needs MindSpore 2.10."""

import mindspore as ms
import numpy as np
from mindspore.train import serialization

# In KB. So that one small tensor is written in pieces, as those over 512 MB are.
serialization.SLICE_SIZE = 1
tensors = {
    "dense.weight": ms.Tensor(np.arange(6, dtype=np.float32).reshape(2, 3)),
    "half": ms.Tensor(np.array([0.5, -2], np.float16)),
    "brain": ms.Tensor([1.5, 3], ms.bfloat16),
    "flags": ms.Tensor([True, False]),
    "rate": ms.Tensor(0.25, ms.float64),
    "pieces": ms.Tensor(np.arange(600, dtype=np.int32)),
}
entries = [{"name": name, "data": value} for name, value in tensors.items()]
ms.save_checkpoint(entries, "mindspore.ckpt", append_dict={"epoch": 3, "note": "text"}, crc_check=True)
