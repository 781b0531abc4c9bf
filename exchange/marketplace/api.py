"""Marketplaces and transfers in the portal's own API."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from exchange.marketplace.client import targets, transfers
from exchange.models.marketplace import Category, LineOutcome, Target, Transfer, TransferLine
from kgportal.accounts.roles import user_of
from kgportal.api.permissions import AdminWrites, CuratorWrites
from kgportal.api.validation import validated
from kgportal.jobs import runner


class MarketplaceSerializer(serializers.ModelSerializer):
    name = serializers.SlugField(max_length=100)

    class Meta:
        model = Target
        fields = ["name", "url", "username", "password_env"]

    def create(self, validated_data: dict[str, Any]) -> Target:
        return targets.add_target(user_of(self.context["request"]), **validated_data)

    def update(self, instance: Target, validated_data: dict[str, Any]) -> Target:
        values = {name: getattr(instance, name) for name in self.Meta.fields} | validated_data
        if values.pop("name") != instance.name:
            raise serializers.ValidationError({"name": "It cannot be changed."})
        return targets.change_target(user_of(self.context["request"]), instance, **values)


class DryRunSerializer(serializers.Serializer):
    source = serializers.CharField()  # type: ignore[assignment]
    category = serializers.CharField(help_text=f"One of {', '.join(Category.values)}.")
    type = serializers.CharField(
        required=False, help_text="Of the nodes to send. Default: the source's main one."
    )
    description = serializers.CharField(required=False, help_text="A text property. Default: `description`.")


class MarketplaceImportSerializer(serializers.Serializer):
    vocabularies = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Default: all."
    )


class TransferSerializer(serializers.ModelSerializer):
    marketplace = serializers.CharField(source="target.name")
    action = serializers.CharField(help_text="dry-run, push or import.")
    status = serializers.CharField(help_text="queued, running, succeeded, failed or cancelled.")
    category = serializers.CharField()

    class Meta:
        model = Transfer
        fields = [
            *("id", "marketplace", "action", "status", "message", "counts", "role"),
            *("source", "type", "category", "description", "vocabularies", "created", "finished"),
        ]


class TransferLineSerializer(serializers.ModelSerializer):
    outcome = serializers.CharField(help_text=f"One of {', '.join(LineOutcome.values)}.")

    class Meta:
        model = TransferLine
        fields = ["outcome", "node", "label", "detail"]


def _accepted(transfer: Transfer) -> Response:
    return Response(TransferSerializer(transfer).data, status.HTTP_202_ACCEPTED)


class MarketplaceViewSet(viewsets.ModelViewSet):
    """The Marketplaces that the portal pushes to. Admins manage them."""

    queryset = Target.objects.all()
    serializer_class = MarketplaceSerializer
    permission_classes = [AdminWrites]
    lookup_field = "name"

    def perform_destroy(self, instance: Target) -> None:
        targets.delete_target(user_of(self.request), instance)

    @extend_schema(request=DryRunSerializer, responses={202: TransferSerializer})
    @action(detail=True, methods=["post"], url_path="dry-runs", permission_classes=[CuratorWrites])
    def dry_run(self, request: Request, name: str) -> Response:
        """Find out what pushing a source would do."""
        order = validated(DryRunSerializer, request.data)
        return _accepted(transfers.start_dry_run(user_of(request), self.get_object(), **order))

    @extend_schema(request=MarketplaceImportSerializer, responses={202: TransferSerializer})
    @action(detail=True, methods=["post"])
    def imports(self, request: Request, name: str) -> Response:
        """Import its vocabularies. Their candidates join the review queue."""
        order = validated(MarketplaceImportSerializer, request.data)
        return _accepted(transfers.start_import(user_of(request), self.get_object(), **order))


class TransferViewSet(viewsets.ReadOnlyModelViewSet):
    """Dry runs, pushes and imports, the latest first."""

    queryset = Transfer.objects.select_related("target")
    serializer_class = TransferSerializer
    lookup_value_regex = r"\d{1,18}"

    def filter_queryset(self, queryset: Any) -> Any:
        runner.recover(Transfer)
        return super().filter_queryset(queryset)

    @extend_schema(responses=TransferLineSerializer(many=True))
    @action(detail=True)
    def lines(self, request: Request, pk: str) -> Response:
        """What it did, or would do, about each item, keyword or vocabulary that is not unchanged."""
        page = self.paginate_queryset(self.get_object().lines.all())
        return self.get_paginated_response(TransferLineSerializer(page, many=True).data)

    @extend_schema(request=None, responses={202: TransferSerializer})
    @action(detail=True, methods=["post"])
    def push(self, request: Request, pk: str) -> Response:
        """Push after this dry run, or resume this push."""
        return _accepted(transfers.start_push(user_of(request), self.get_object()))

    @extend_schema(request=None, responses={202: TransferSerializer})
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        """Stop it before its next write."""
        transfers.cancel(self.get_object())
        return _accepted(self.get_object())


router = SimpleRouter()
router.register("marketplaces", MarketplaceViewSet, "api-marketplace")
router.register("transfers", TransferViewSet, "api-transfer")
urlpatterns = router.urls
