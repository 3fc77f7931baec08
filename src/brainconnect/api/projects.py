from brainconnect.api.operation import Session


class Projects(Session):
    pass
