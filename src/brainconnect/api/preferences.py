from brainconnect.api.operation import Session


class Preferences(Session):
    pass
