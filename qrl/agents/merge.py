"""The settings of a merge, and what the learners that can have one share."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from qrl.agents.learner import Learner
from qrl.agents.prior import Knows
from qrl.core.settings import Natural, Settings


class Merge(Settings):
    episode: Natural = 100
    """The states are merged after this many episodes. For an exact merge the default is 0."""
    clustering: Literal["kmeans", "em", "exact"] = "kmeans"
    """With exact, the coarsest merge that changes no value."""
    clusters: Annotated[int, Field(ge=1, le=10**6)] = 4
    """At most this many to a category."""
    refine: bool = False
    """Whether clusters are split again as learning goes on, where their members disagree."""

    @model_validator(mode="before")
    @classmethod
    def _exact_needs_no_episodes(cls, given: Any) -> Any:
        return {"episode": 0} | given if isinstance(given, dict) and given.get("clustering") == "exact" else given

    @model_validator(mode="after")
    def _exact_needs_nothing_else(self) -> Self:
        if self.is_exact and (self.refine or self.clusters != Merge.model_fields["clusters"].default):
            raise ValueError("clusters and refine have no effect with clustering: exact; remove them")
        return self

    @property
    def is_exact(self) -> bool:
        return self.clustering == "exact"


class Mergeable(Learner):
    """A built-in learner that can learn in a merged model."""

    carries_values: ClassVar[bool] = False  # into a merge, which the thesis's needs

    merge: Merge | None = None

    @model_validator(mode="after")
    def _suits_its_merge(self) -> Self:
        if self.merge is None:
            return self
        if not self.carries_values and (not self.merge.is_exact or self.merge.episode):
            raise ValueError("merge: only q_learning and sarsa take any other than {clustering: exact}")
        if self.knowledge == "observations":
            raise ValueError("merge: a merged state has no variables, so set knows to graph or nothing")
        return self

    @property
    def stated_knowledge(self) -> Knows:
        """A merge is made from the model."""
        return super().stated_knowledge if self.merge is None else "model"

    @property
    def merge_episode(self) -> int | None:
        return None if self.merge is None else self.merge.episode

    def before_merge(self) -> Self:
        if self.merge is None or self.merge.is_exact:
            return self
        return self.model_copy(update={"merge": Merge(episode=self.merge.episode)})
