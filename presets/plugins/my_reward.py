"""Your own reward. Save this file, and the model that learns from it trains again."""

import explorer


# It is given what the model wrote. Add the arguments `prompt` or `answer` (the right one, or None)
# if you need them.
@explorer.reward("my_reward")
def my_reward(text: str) -> float:
    """1 if it ends in a y, and else 0."""
    # Any number will do, and higher is better. The usual leash suits rewards from about 0 to 1.
    return float(text.strip().endswith("y"))
