from brainconnect.api.operation import Session


class Transcripts(Session):
    pass
