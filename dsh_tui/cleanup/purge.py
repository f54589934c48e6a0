"""The plan that deletes every backup for good."""

from dsh_tui.catalog.data_dir import DataDir
from dsh_tui.changes.backups import all_backups
from dsh_tui.changes.plan import FileReplacement, Plan, PlanItem, Subject
from dsh_tui.files import tree_size
from dsh_tui.messages import counted, msg


def plan_purge(data_dir: DataDir) -> Plan:
    plan = Plan("purge")
    backups = all_backups(data_dir)
    for directory, manifest in backups:
        subject = Subject(
            manifest.id or directory.name,
            bytes=tree_size(directory),
            reason=msg("backup of a {action}", action=manifest.action),
        )
        plan.items.append(PlanItem([subject], replacement=FileReplacement(backup=(str(directory), manifest))))
    if repairs := sum(manifest.action == "repair" for _, manifest in backups):
        plan.notes.append(
            counted(
                "This includes {count:,} repair, whose backups may hold turns that no log has.",
                "This includes {count:,} repairs, whose backups may hold turns that no log has.",
                repairs,
            )
        )
    return plan
