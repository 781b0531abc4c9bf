from rest_framework import serializers

from vocabularies.models import Vocabulary


class VocabularyPairSerializer(serializers.Serializer):
    vocabulary = serializers.SlugRelatedField(
        slug_field="code",
        queryset=Vocabulary.objects.all(),
        help_text="The code of the subjects' vocabulary.",
    )
    to = serializers.SlugRelatedField(
        slug_field="code", queryset=Vocabulary.objects.all(), help_text="The code of the objects' vocabulary."
    )
