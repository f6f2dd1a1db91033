"""How the next token is drawn from a model's probabilities."""

from explorer.spec.fields import Frozen, setting


class Sampling(Frozen):
    """The three act in this order."""

    temperature: float = setting(
        1.0,
        "Divides the logits. Low is cautious, high is wild, and 0 always takes the likeliest.",
        0,
        100,
        slider=(0, 3),
    )
    top_k: int = setting(
        0,
        "Draw only among so many of the likeliest tokens.",
        0,
        10**6,
        label="Top-k",
        slider=(0, 20),
        off="off",
    )
    top_p: float = setting(
        1.0,
        "Draw only among the fewest likeliest tokens that together have this probability.",
        0,
        1,
        label="Top-p",
        slider=(0.05, 1),
    )

    @property
    def is_greedy(self) -> bool:
        return self.temperature == 0 or self.top_k == 1

    def __str__(self) -> str:
        if self.is_greedy:
            return "always the likeliest"
        parts = [f"temperature {self.temperature:g}"]
        if self.top_k:
            parts.append(f"top-k {self.top_k}")
        if self.top_p < 1:
            parts.append(f"top-p {self.top_p:g}")
        return ", ".join(parts)
