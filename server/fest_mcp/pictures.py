"""Results that come with images."""

import base64
from collections.abc import Sequence

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent
from pydantic import BaseModel

import fest_engine as fest
from fest_mcp.paths import allowed

SMALL, LARGE = 256, 448
MOST_LARGE = 4


def illustrated(result: BaseModel, images: Sequence[tuple[str, str]]) -> CallToolResult:
    """The result, then each (caption, path) as a line of text and a picture."""
    content: list[ContentBlock] = [TextContent(text=result.model_dump_json())]
    for caption, path in images:
        try:
            # A table can name any file as an image, and what is shown here leaves the computer.
            data = fest.jpeg(allowed(path), LARGE if len(images) <= MOST_LARGE else SMALL)
        except fest.InputError as error:
            content.append(TextContent(text=f"{caption} is not shown. {error}"))
        else:
            picture = ImageContent(data=base64.b64encode(data).decode(), mime_type="image/jpeg")
            content += [TextContent(text=f"{caption}:"), picture]
    return CallToolResult(content=content, structured_content=result.model_dump(mode="json"))
