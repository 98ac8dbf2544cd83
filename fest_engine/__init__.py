"""FEST: labelled examples in, a few plain-language features and a small model out."""

from fest_engine.api.banks import (
    BankList,
    BankReport,
    create_bank,
    create_glore_bank,
    data_options,
    describe_bank,
    list_banks,
)
from fest_engine.api.evaluating import Evaluation, evaluate
from fest_engine.api.examples import Examples, get_examples
from fest_engine.api.explaining import Explanation, explain_sample
from fest_engine.api.exporting import TEXT_FORMATS, Exported, ExportFormat, export, format_of, render, render_view
from fest_engine.api.jobs import JobReport, Wait, cancel_job, get_job, resume_jobs
from fest_engine.api.portable import PortableModel, load_model
from fest_engine.api.predicting import Predicted, check_free, predict
from fest_engine.api.reports import ModelReport, get_model, get_rules
from fest_engine.api.spending import estimate_spending
from fest_engine.api.steps import (
    Deduplicated,
    Fitted,
    ModelOptions,
    Proposed,
    Scored,
    dedup_features,
    evolve,
    fit_tree,
    propose_features,
    score_features,
)
from fest_engine.bank.jobs import Cost, Progress
from fest_engine.data.dataset import DataOptions
from fest_engine.data.images import jpeg
from fest_engine.errors import ConfigurationError, FestError, InputError, ProviderError
from fest_engine.roots import confined, real_path
from fest_engine.settings import is_blank, load_settings

__all__ = [
    "TEXT_FORMATS",
    "BankList",
    "BankReport",
    "ConfigurationError",
    "Cost",
    "DataOptions",
    "Deduplicated",
    "Evaluation",
    "Examples",
    "Explanation",
    "ExportFormat",
    "Exported",
    "FestError",
    "Fitted",
    "InputError",
    "JobReport",
    "ModelOptions",
    "ModelReport",
    "PortableModel",
    "Predicted",
    "Progress",
    "Proposed",
    "ProviderError",
    "Scored",
    "Wait",
    "cancel_job",
    "check_free",
    "confined",
    "create_bank",
    "create_glore_bank",
    "data_options",
    "dedup_features",
    "describe_bank",
    "estimate_spending",
    "evaluate",
    "evolve",
    "explain_sample",
    "export",
    "fit_tree",
    "format_of",
    "get_examples",
    "get_job",
    "get_model",
    "get_rules",
    "is_blank",
    "jpeg",
    "list_banks",
    "load_model",
    "load_settings",
    "predict",
    "propose_features",
    "real_path",
    "render",
    "render_view",
    "resume_jobs",
    "score_features",
]
