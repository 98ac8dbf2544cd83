"""Cutting a text short, so that its reader can tell."""

# About the length of the note that something was left out.
NOTE = 30


def shorten(text: str, longest: int) -> str:
    return text if len(text) <= longest + NOTE else f"{text[:longest]}… [{len(text) - longest:,} more characters]"


def brief_notes(notes: list[str]) -> list[str]:
    return [shorten(note, 600) for note in notes[:10]]
