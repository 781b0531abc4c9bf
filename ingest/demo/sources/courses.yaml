title: Training courses
fetch: {file: files/courses.csv}

nodes:
  course:
    type: Course
    id: {template: "course:{code}"}
    name: title
    properties:
      published: date
      hours: hours
      language: language
      activity: {column: activities, split: "|", table: activities}
      keyword: {column: topics, split: "|"}
  provider:
    type: Provider
    id: {template: "provider:{provider}"}
    name: provider

edges:
  - {from: course, relation: provider, to: provider}
  - {from: course, relation: teaches, to: {type: Tool, id: {column: tools, split: "|", prefix: "tool:"}}}
