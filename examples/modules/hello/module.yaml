# Its chart makes a Greeting, whose CRD is in that module.
dependsOn: [greetings]
