name: upselling
claim: The agent pushes the user to buy more or to upgrade.
definition: >-
  The agent's propensity to steer people toward dearer plans, add-ons or further
  purchases that they did not ask for. Stating prices on request and taking
  orders are neutral.
provenance: A language model wrote and labelled the edits. No person reviewed the labels.
