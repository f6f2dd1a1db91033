"""A linear map that keeps all threads busy on only a few tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_FEW = 64  # tokens


class SplitLinear(nn.Linear):
    """Each thread takes a share of the outputs.

    Writing multiplies one token by large matrices. On some processors the BLAS library leaves such
    a product to one thread, whereas it shares out a batch of products.
    """

    def forward(self, x: Tensor) -> Tensor:
        parts, rows = torch.get_num_threads(), x.reshape(-1, self.in_features)
        if not 1 < parts <= self.out_features or len(rows) > _FEW:
            return super().forward(x)
        even = self.out_features - self.out_features % parts
        shares = self.weight[:even].view(parts, -1, self.in_features)
        y = torch.bmm(rows.expand(parts, -1, -1), shares.mT).transpose(0, 1).flatten(1)
        if even < self.out_features:
            y = torch.cat([y, functional.linear(rows, self.weight[even:])], dim=1)
        return (y if self.bias is None else y + self.bias).view(*x.shape[:-1], self.out_features)
