"""A bank: one SQLite file with the data, features, answers, models, jobs and history."""

from fest_engine.bank.bank import Bank
from fest_engine.bank.home import bank_names, bank_path, new_bank, open_bank

__all__ = ["Bank", "bank_names", "bank_path", "new_bank", "open_bank"]
