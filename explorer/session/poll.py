"""What the audience has said at a prediction: one guess, a show of hands, or both."""

from dataclasses import dataclass, replace

_MOST_HANDS = 9999


@dataclass(frozen=True)
class Poll:
    guess: int | None = None  # the option that was chosen
    hands: tuple[int, ...] = ()  # for each option; empty unless they have been counted
    counting: int | None = None  # the option whose hands are being typed in
    is_typing: bool = False  # whether a digit adds to that option's number, or begins it anew

    def hands_for(self, options: int) -> list[int]:
        """One number for each option, however the prediction has been edited since."""
        return [*self.hands, *[0] * options][:options]

    def counting_at(self, option: int | None, options: int) -> "Poll":
        """Past the last option, the count is over."""
        is_over = option is None or option >= options
        counting = None if option is None or is_over else max(0, option)
        return replace(self, counting=counting, is_typing=False)

    def with_digit(self, digit: int, options: int) -> "Poll":
        before = self._counted(options) if self.is_typing else 0
        return self._with_count(min(_MOST_HANDS, 10 * before + digit), options)

    def without_last_digit(self, options: int) -> "Poll":
        return self._with_count(self._counted(options) // 10, options)

    def _counted(self, options: int) -> int:
        return self.hands_for(options)[self.counting or 0]

    def _with_count(self, count: int, options: int) -> "Poll":
        hands = self.hands_for(options)
        hands[self.counting or 0] = count
        return replace(self, hands=tuple(hands) if any(hands) else (), is_typing=True)
