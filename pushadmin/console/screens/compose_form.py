"""The compose page's fields, and how they map to a draft."""

from datetime import datetime, timedelta
from typing import Self
from uuid import uuid4

from flask_wtf import FlaskForm
from wtforms import DateTimeLocalField, HiddenField, RadioField, SelectField, StringField, TextAreaField
from wtforms.fields.choices import SelectChoice
from wtforms.validators import UUID, DataRequired, StopValidation

from pushadmin.campaigns.drafts import Draft
from pushadmin.campaigns.records import Campaign
from pushadmin.campaigns.schedule import zone_names
from pushadmin.console.context import settings
from pushadmin.console.formats import duration, viewer_zone
from pushadmin.errors import InvalidInput
from pushadmin.queue.messages import DEFAULT_LIFETIME
from pushadmin.settings import DEFAULT_APP

HOUR = timedelta(hours=1)
LIFETIME_HOURS = (1, 4, 12, 24, 72, 168)
WALL_TIME_FORMATS = ["%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M"]


def _tidy(text: str | None) -> str:
    # Browsers submit each line break as two characters.
    return (text or "").replace("\r\n", "\n").strip()


class ComposeForm(FlaskForm):  # type: ignore[misc]
    key = HiddenField(validators=[UUID()], default=lambda: str(uuid4()))
    title = StringField("Title", [DataRequired("Write a title.")], filters=[_tidy])
    body = TextAreaField("Message", [DataRequired("Write a message.")], filters=[_tidy])
    link = StringField(
        "Link", filters=[_tidy], description="Where a tap leads in the app, such as /offers/12."
    )
    app = SelectField("App", choices=lambda: list(settings().all_apps), default=DEFAULT_APP)
    when = RadioField(
        "When", choices=[SelectChoice("now", "Send now"), SelectChoice("later", "Schedule")], default="now"
    )
    wall_time = DateTimeLocalField("Date and time", format=WALL_TIME_FORMATS)
    timezone = SelectField(
        "Time zone",
        choices=lambda: [SelectChoice(name, name.replace("_", " ")) for name in zone_names()],
        default=viewer_zone,
    )
    lifetime = SelectField(
        "Keep trying for",
        choices=[SelectChoice(str(hours), duration(hours * HOUR)) for hours in LIFETIME_HOURS],
        coerce=int,
        default=DEFAULT_LIFETIME // HOUR,
        description="Whoever has not been reached by then is left out, rather than told too late.",
    )

    @classmethod
    def of(cls, campaign: Campaign) -> Self:
        copied = ("title", "body", "link", "app", "wall_time", "timezone")
        return cls(
            data={name: getattr(campaign, name) for name in copied},
            key=str(campaign.key),
            when="later" if campaign.wall_time else "now",
            lifetime=campaign.lifetime // HOUR,
        )

    def validate_wall_time(self, field: DateTimeLocalField) -> None:
        field.errors.clear()  # the library's own words, which it has even if the field is not in use
        if self.when.data == "later" and not isinstance(field.data, datetime):
            raise StopValidation("Choose a date and a time.")

    def draft(self) -> Draft:
        return Draft(
            title=self.title.data,
            body=self.body.data,
            link=self.link.data or None,
            app=self.app.data,
            wall_time=self.wall_time.data if self.when.data == "later" else None,
            timezone=self.timezone.data,
            lifetime=self.lifetime.data * HOUR,
        )

    def show(self, error: InvalidInput) -> None:
        self[error.field if error.field in self else "body"].errors.append(str(error))

    def start_another(self) -> None:
        self.key.data = str(uuid4())
