from brainconnect.api.operation import Session


class Noting(Session):
    pass
