"""What a search of the web returns."""

from brainconnect.domain.records import record


@record
class WebPage:
    title: str
    url: str
    snippet: str
