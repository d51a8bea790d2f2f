"""The audit log's actions. One that is missing here is shown by its code."""

ACTIONS = {
    "account.add": "Added an account",
    "account.sign_in": "Signed in",
    "campaign.save": "Saved a draft",
    "campaign.discard": "Discarded a draft",
    "campaign.send": "Sent a campaign",
    "campaign.schedule": "Scheduled a campaign",
    "campaign.unschedule": "Unscheduled a campaign",
    "campaign.pause": "Paused a campaign",
    "campaign.resume": "Resumed a campaign",
    "campaign.cancel": "Cancelled a campaign",
    "campaign.miss": "Gave up an overdue campaign",
    "delivery.pause": "Paused delivery",
    "delivery.resume": "Resumed delivery",
    "device.restore": "Restored a device",
    "person.view": "Looked up a person",
    "refusals.confirm": "Confirmed that tokens are dead",
    "refusals.undo": "Kept refused tokens",
}
