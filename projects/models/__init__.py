from projects.models.bronze import Bronze
from projects.models.drafts import Draft
from projects.models.measurements import Measurement
from projects.models.notices import Notice, Subscription
from projects.models.pipeline import PipelineRun, Step
from projects.models.schedules import Schedule

__all__ = ["Bronze", "Draft", "Measurement", "Notice", "PipelineRun", "Schedule", "Step", "Subscription"]
