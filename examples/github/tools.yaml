# Issues of chosen GitHub repositories, and nothing else that the token could do.
# Set GITHUB_TOKEN, and put your own repositories under restrict.
name: github
instructions: Read and write the issues of a few GitHub repositories.

apis:
  github:
    base_url: ${var:GITHUB_API_URL:-https://api.github.com}
    headers:
      Authorization: Bearer ${env:GITHUB_TOKEN}
      Accept: application/vnd.github+json
      X-GitHub-Api-Version: "2022-11-28"
    restrict:
      owner: [octocat]
      repo: [Hello-World, "sandbox-*"]
    rate_limit: 60/m

tools:
  list_issues:
    description: List a repository's issues, newest first. When coverage.truncated is true, ask for the next page.
    http:
      api: github
      request: GET /repos/{owner}/{repo}/issues
      query:
        state: { enum: [open, closed, all], default: open }
        labels: { type: array, items: string, join: ",", optional: true, description: Only issues with all of these }
        per_page: { type: integer, default: 30, minimum: 1, maximum: 100 }
        page: { type: integer, default: 1, minimum: 1 }
      # GitHub counts pull requests as issues.
      select: |
        $result
          | filter(.pull_request == nil)
          | map(({number: .number, title: .title, state: .state, author: .user?.login, labels: map(.labels, .name), comments: .comments}))

  get_issue:
    description: Read one issue
    http:
      api: github
      request: GET /repos/{owner}/{repo}/issues/{number}
      path: { number: integer }
      select: |
        {number: $result.number, title: $result.title, state: $result.state, author: $result.user?.login, body: $result.body, url: $result.html_url}

  list_comments:
    description: Read the comments of an issue, oldest first
    http:
      api: github
      request: GET /repos/{owner}/{repo}/issues/{number}/comments
      path: { number: integer }
      query:
        page: { type: integer, default: 1, minimum: 1 }
      select: "map($result, ({author: .user?.login, at: .created_at, body: .body}))"

  create_issue:
    description: Open an issue. It is labelled from-agent.
    confirm: true
    annotations: { destructiveHint: false }
    http:
      api: github
      request: POST /repos/{owner}/{repo}/issues
      body:
        title: { type: string, minLength: 1, maxLength: 256 }
        body: { type: string, optional: true, description: Markdown }
      set: { labels: [from-agent] }
      select: "{number: $result.number, url: $result.html_url}"

  add_comment:
    description: Comment on an issue
    confirm: true
    annotations: { destructiveHint: false }
    http:
      api: github
      request: POST /repos/{owner}/{repo}/issues/{number}/comments
      path: { number: integer }
      body:
        body: { type: string, minLength: 1, description: Markdown }
      select: "{url: $result.html_url}"

  close_issue:
    description: Close an issue. Nothing else about it can be changed.
    confirm: true
    http:
      api: github
      request: PATCH /repos/{owner}/{repo}/issues/{number}
      path: { number: integer }
      body:
        reason: { enum: [completed, not_planned], default: completed, as: state_reason }
      set: { state: closed }
      select: "{number: $result.number, state: $result.state}"
