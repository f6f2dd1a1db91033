"""What a trained run and a pretrained model can both do."""

from typing import TYPE_CHECKING

from explorer.analysis.writing import write_question
from explorer.api.arguments import plain
from explorer.spec.task import TaskSpec
from explorer.tasks.task import Task

if TYPE_CHECKING:
    from explorer.training.loaded_model import LoadedModel


class Writer:
    _task: Task[TaskSpec]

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
        from explorer.training.probes.writing import write

        return [sample.text for sample in write(self._trained(), question)]

    def _trained(self) -> "LoadedModel":
        raise NotImplementedError
