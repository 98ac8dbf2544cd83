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
from fest_engine.api.checking import GuidelineCheck, check_guidelines
from fest_engine.api.editing import Edited, edit_bank
from fest_engine.api.evaluating import Evaluation, evaluate
from fest_engine.api.examples import Examples, get_examples
from fest_engine.api.explaining import Explanation, explain_sample
from fest_engine.api.exporting import TEXT_FORMATS, Exported, ExportFormat, export, format_of, render, render_view
from fest_engine.api.glimpse import Neighbour
from fest_engine.api.history import HistoryReport, get_history
from fest_engine.api.jobs import JobReport, Wait, cancel_job, get_job, resume_jobs
from fest_engine.api.mistakes import MistakeKind
from fest_engine.api.portable import PortableModel, load_model
from fest_engine.api.predicting import Predicted, check_free, predict
from fest_engine.api.querying import FoundRules, query_rules
from fest_engine.api.reports import ModelReport, get_model, get_rules, model_report
from fest_engine.api.spending import estimate_spending
from fest_engine.api.steps import (
    Deduplicated,
    Fitted,
    Proposed,
    Scored,
    dedup_features,
    evolve,
    fit_tree,
    propose_features,
    score_features,
)
from fest_engine.api.upkeep import DataAdded, Deleted, add_data, delete_bank
from fest_engine.bank.jobs import Cost, Progress
from fest_engine.data.dataset import DataOptions
from fest_engine.data.images import jpeg
from fest_engine.editing.requests import Action as EditAction
from fest_engine.errors import ConfigurationError, FestError, InputError, ProviderError
from fest_engine.models.options import ModelOptions
from fest_engine.roots import confined, real_path
from fest_engine.settings import is_blank, load_settings

__all__ = [
    "TEXT_FORMATS",
    "BankList",
    "BankReport",
    "ConfigurationError",
    "Cost",
    "DataAdded",
    "DataOptions",
    "Deduplicated",
    "Deleted",
    "EditAction",
    "Edited",
    "Evaluation",
    "Examples",
    "Explanation",
    "ExportFormat",
    "Exported",
    "FestError",
    "Fitted",
    "FoundRules",
    "GuidelineCheck",
    "HistoryReport",
    "InputError",
    "JobReport",
    "MistakeKind",
    "ModelOptions",
    "ModelReport",
    "Neighbour",
    "PortableModel",
    "Predicted",
    "Progress",
    "Proposed",
    "ProviderError",
    "Scored",
    "Wait",
    "add_data",
    "cancel_job",
    "check_free",
    "check_guidelines",
    "confined",
    "create_bank",
    "create_glore_bank",
    "data_options",
    "dedup_features",
    "delete_bank",
    "describe_bank",
    "edit_bank",
    "estimate_spending",
    "evaluate",
    "evolve",
    "explain_sample",
    "export",
    "fit_tree",
    "format_of",
    "get_examples",
    "get_history",
    "get_job",
    "get_model",
    "get_rules",
    "is_blank",
    "jpeg",
    "list_banks",
    "load_model",
    "load_settings",
    "model_report",
    "predict",
    "propose_features",
    "query_rules",
    "real_path",
    "render",
    "render_view",
    "resume_jobs",
    "score_features",
]
