from brainconnect.api.operation import Session


class Lanes(Session):
    pass
