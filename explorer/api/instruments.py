"""The instruments that a run and a published model share."""

from explorer.analysis.writing import write_question
from explorer.api.arguments import plain
from explorer.api.trained import Trained


class Instruments(Trained):
    def write(
        self,
        prompt: str = "",
        samples: int = 1,
        temperature: float = 1.0,
        top_k: int | None = None,
        seed: int = 0,
        *,
        top_p: float = 1.0,
        tokens: int | None = None,
    ) -> list[str]:
        """What a model of a text writes after the prompt. Each sample begins with the prompt."""
        given = {"prompt": prompt, "samples": samples, "seed": seed, "tokens": tokens}
        given |= {"temperature": temperature, "top_k": top_k, "top_p": top_p}
        question = write_question(self._task.spec, **plain(given))
        return [sample.text for sample in self._ask(question)]
