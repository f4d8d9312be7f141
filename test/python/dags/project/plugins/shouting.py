from airflow.plugins_manager import AirflowPlugin
from airflow.sdk import BaseOperator


def shout(text):
    return text.upper()


class ShoutOperator(BaseOperator):
    template_fields = ("text",)

    def __init__(self, *, text, **kwargs):
        super().__init__(**kwargs)
        self.text = text

    def execute(self, context):
        return f"{self.text}!"


class Shouting(AirflowPlugin):
    name = "shouting"
    macros = [shout]
