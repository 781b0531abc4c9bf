from django import forms

from kgportal.jobs.cron import checked_line
from projects.models.notices import Event


class ScheduleForm(forms.Form):
    schedule = forms.CharField(
        label="Cron line",
        max_length=200,
        required=False,
        help_text="Minute, hour, day, month and weekday. Leave it empty to run the source only on request.",
        widget=forms.TextInput({"class": "mono", "placeholder": "30 2 * * *", "spellcheck": "false"}),
    )

    def clean_schedule(self) -> str:
        try:
            return checked_line(self.cleaned_data["schedule"])
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class SubscriptionForm(forms.Form):
    address = forms.CharField(
        label="E-mail address or webhook",
        max_length=500,
        help_text="For a webhook whose address is a secret, name the variable that holds it: $CHAT_HOOK.",
    )
    events = forms.MultipleChoiceField(
        label="Send a notice when",
        choices=Event.choices,
        initial=Event.values,
        widget=forms.CheckboxSelectMultiple,
    )
