from rest_framework import serializers

from kgportal.api.validation import EncodingField
from vocabularies.authorities.services import service_address
from vocabularies.exports import MEDIA_TYPES
from vocabularies.models import Concept, Vocabulary
from vocabularies.ready_made.catalogue import READY_MADE


class ServiceSerializer(serializers.Serializer):
    """A Reconciliation service."""

    url = serializers.CharField(source="shown_url", max_length=500, help_text="Any key in it is not shown.")
    type = serializers.CharField(required=False, allow_blank=True, max_length=500)
    state = serializers.CharField(source="status", read_only=True, help_text="Of the job that asks it.")
    error = serializers.CharField(read_only=True)

    def validate(self, data: dict) -> dict:
        # A PATCH makes nested fields optional too.
        if "shown_url" not in data:
            raise serializers.ValidationError({"url": "This field is required."})
        return {"url": service_address(data["shown_url"]), "type": data.get("type", "")}


class VocabularySerializer(serializers.ModelSerializer):
    reconcile = ServiceSerializer(source="authority", required=False, allow_null=True)
    concepts = serializers.IntegerField(source="concept_count", read_only=True)
    candidates = serializers.IntegerField(source="candidate_count", read_only=True)

    class Meta:
        model = Vocabulary
        read_only_fields = ["code", "scheme", "licence", "revision", "file_name", "imported_at", "builtin"]
        fields = [*read_only_fields, "title", "description", "namespace", "closed", "concepts", "candidates"]
        fields += ["reconcile"]


class NewVocabularySerializer(serializers.Serializer):
    code = serializers.CharField()
    file = serializers.FileField(required=False, help_text="Its name tells its format.")
    encoding = EncodingField()
    builtin = serializers.ChoiceField(list(READY_MADE), required=False, help_text="In place of a file.")
    reconcile = ServiceSerializer(required=False)
    closed = serializers.BooleanField(
        default=None, allow_null=True, help_text="By default, if it has a file or is ready-made."
    )
    title = serializers.CharField(required=False)
    description = serializers.CharField(required=False)
    namespace = serializers.CharField(required=False)

    def validate(self, data: dict) -> dict:
        if "builtin" in data and (other := min(data.keys() & {"file", "reconcile"}, default="")):
            raise serializers.ValidationError(f"Give either {other} or builtin.")
        return data


class VocabularyVersionSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="Its name tells its format.")
    encoding = EncodingField()
    dry_run = serializers.BooleanField(default=False, help_text="Only report what would change.")


class VocabularyImportSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class CreatedVocabularySerializer(VocabularySerializer):
    report = VocabularyImportSerializer(read_only=True)

    class Meta(VocabularySerializer.Meta):
        fields = [*VocabularySerializer.Meta.fields, "report"]


class ExportQuerySerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(MEDIA_TYPES), default="turtle")
    candidates = serializers.BooleanField(default=True)


class ConceptSerializer(serializers.ModelSerializer):
    vocabulary: serializers.Field = serializers.SlugRelatedField(slug_field="code", read_only=True)
    broader: serializers.Field = serializers.SlugRelatedField(slug_field="uri", many=True, read_only=True)
    details = serializers.DictField(read_only=True, help_text="Labels, notes and links, by SKOS property.")

    class Meta:
        model = Concept
        fields = ["id", "uri", "code", "label", "definition", "vocabulary", "status", "deprecated", "uses"]
        fields += ["broader", "details"]


class SearchQuerySerializer(serializers.Serializer):
    q = serializers.CharField(help_text="A URI, or part of a label, synonym or code.")
    vocabulary = serializers.SlugRelatedField(
        slug_field="code", queryset=Vocabulary.objects.all(), many=True, required=False
    )
    candidates = serializers.BooleanField(default=True)
    limit = serializers.IntegerField(min_value=1, max_value=200, default=20)


class FoundConceptSerializer(serializers.Serializer):
    concept = ConceptSerializer()
    text = serializers.CharField(help_text="The label, synonym or code that fits the query best.")
