from django import forms


class SettingsForm(forms.Form):
    title = forms.CharField(required=False, max_length=300, help_text="What pages call the source.")
    priority = forms.IntegerField(
        min_value=-(10**9),
        max_value=10**9,
        help_text="Where sources disagree on a single value, the highest priority wins.",
    )
    revision = forms.CharField(widget=forms.HiddenInput, required=False)
