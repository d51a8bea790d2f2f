"""Who may do what. Routes name a permission, and only this table knows the roles."""

from enum import StrEnum


class Role(StrEnum):
    ADMIN = "admin"
    MARKETER = "marketer"
    SUPPORT = "support"


class Permission(StrEnum):
    SEE_CAMPAIGNS = "see_campaigns"
    SEE_METRICS = "see_metrics"
    EDIT_CAMPAIGNS = "edit_campaigns"
    SEND_CAMPAIGNS = "send_campaigns"
    LOOK_UP_PEOPLE = "look_up_people"
    CONTROL_DELIVERY = "control_delivery"
    MANAGE_DEVICES = "manage_devices"
    SEE_AUDIT_LOG = "see_audit_log"


_SEEING = frozenset({Permission.SEE_CAMPAIGNS, Permission.SEE_METRICS})

PERMISSIONS: dict[Role, frozenset[Permission]] = {
    Role.ADMIN: frozenset(Permission),
    Role.MARKETER: _SEEING | {Permission.EDIT_CAMPAIGNS, Permission.SEND_CAMPAIGNS},
    Role.SUPPORT: _SEEING | {Permission.LOOK_UP_PEOPLE},
}
