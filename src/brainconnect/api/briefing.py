from brainconnect.api.operation import Session


class Briefing(Session):
    pass
