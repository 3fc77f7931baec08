"""`Brain`: a session with every operation as a method."""

from brainconnect.api import (
    administering,
    advising,
    amending,
    anchoring,
    asking,
    asserting,
    at_checkout,
    backing_up,
    browsing,
    charting,
    curating,
    deciding,
    describing,
    erasing,
    exporting,
    extracting,
    gathering,
    importing,
    inspecting,
    learning,
    listing,
    maintaining,
    mirroring,
    noting,
    proposing,
    publishing,
    reading,
    repositories,
    revising,
    scope_admin,
    skills_in_ledger,
    transcripts,
    verifying,
    verifying_changes,
)
from brainconnect.api import briefing as briefing_operations
from brainconnect.api import lanes as lanes_operations
from brainconnect.api import lenses as lenses_operations
from brainconnect.api import preferences as preferences_operations
from brainconnect.api import projects as projects_operations
from brainconnect.api import receipts as receipts_operations
from brainconnect.api import skills as skills_operations
from brainconnect.api.operation import Session


class Brain(Session):
    """Opens the ledger, creating it on first use, and acts as the operating system's user.

    With `url`, or BRAINCONNECT_URL and no `db`, it calls a server and acts as its token.
    Hand an agent's code a `Brain(role="agent")`: it can propose and recall, and nothing else.
    `scope` replaces the current git repository as the default scope. With `user:NAME` it acts as
    that user alone, so an application can serve many users from one ledger. One `Brain` can be
    shared between threads, and any number of processes can open the same ledger.
    """

    whoami = administering.whoami
    status = administering.status
    create_token = administering.create_token
    tokens = administering.tokens
    rotate_token = administering.rotate_token
    revoke_token = administering.revoke_token
    audit = administering.audit
    exposure = administering.exposure

    advise = advising.advise
    triage_by_rule = advising.triage_by_rule
    to_triage = advising.to_triage
    triage = advising.triage
    triaged = advising.triaged
    adjudicate_by_rule = advising.adjudicate_by_rule
    to_adjudicate = advising.to_adjudicate
    advise_on_contradiction = advising.advise_on_contradiction
    escalations = advising.escalations
    advise_on_escalation = advising.advise_on_escalation
    close_escalation = advising.close_escalation
    topics = advising.topics
    save_writeup = advising.save_writeup
    writeups = advising.writeups

    update_concept = amending.update_concept
    update_edge = amending.update_edge
    delete_concept = amending.delete_concept
    delete_edge = amending.delete_edge

    anchor = anchoring.anchor
    unanchor = anchoring.unanchor

    ask = asking.ask
    embed_concepts = asking.embed_concepts

    add_concept = asserting.add_concept
    add_edge = asserting.add_edge

    check_anchors = at_checkout.check_anchors
    anchors_of = at_checkout.anchors_of
    report_sightings = at_checkout.report_sightings

    restore = backing_up.restore
    backup = backing_up.backup

    briefing = briefing_operations.briefing
    remind = briefing_operations.remind
    remind_of_file = briefing_operations.remind_of_file
    glance = briefing_operations.glance

    inbox = browsing.inbox
    cards = browsing.cards
    versions = browsing.versions
    overview = browsing.overview
    scopes = browsing.scopes
    graph = browsing.graph

    concept = charting.concept
    concepts = charting.concepts
    edges = charting.edges
    neighbors = charting.neighbors
    graph_summary = charting.graph_summary

    curate = curating.curate
    apply_curation = curating.apply_curation
    consolidate = curating.consolidate
    apply_consolidation = curating.apply_consolidation
    decay = curating.decay
    apply_decay = curating.apply_decay

    promote = deciding.promote
    reject = deciding.reject
    supersede = deciding.supersede
    edit = deciding.edit
    retag = deciding.retag
    rescope = deciding.rescope
    rate = deciding.rate
    confirm = deciding.confirm
    archive = deciding.archive
    resolve = deciding.resolve
    decide = deciding.decide
    undo = deciding.undo

    masked_code = describing.masked_code
    sentinels = describing.sentinels
    file_concepts = describing.file_concepts

    erase = erasing.erase

    export = exporting.export

    sources = extracting.sources
    source = extracting.source
    next_piece = extracting.next_piece
    file_claims = extracting.file_claims
    note_problem = extracting.note_problem
    reject_source = extracting.reject_source
    reopen_source = extracting.reopen_source
    search_sources = extracting.search_sources
    gate = extracting.gate
    file_evidence = extracting.file_evidence
    index_evidence = extracting.index_evidence

    add = gathering.add
    transcribe = gathering.transcribe
    drop = gathering.drop
    sync_bookmarks = gathering.sync_bookmarks
    websearch = gathering.websearch
    add_text = gathering.add_text
    note_bookmark = gathering.note_bookmark

    import_path = importing.import_path
    import_files = importing.import_files

    pending = inspecting.pending
    proposals = inspecting.proposals
    candidate = inspecting.candidate
    queue = inspecting.queue
    claims = inspecting.claims
    claim = inspecting.claim
    contradictions = inspecting.contradictions

    start_lane = lanes_operations.start_lane
    add_lane_event = lanes_operations.add_lane_event
    update_lane = lanes_operations.update_lane
    wrap_lane = lanes_operations.wrap_lane
    propose_from_lane = lanes_operations.propose_from_lane
    lane = lanes_operations.lane
    lanes = lanes_operations.lanes

    learn = learning.learn
    prune = learning.prune
    unlearn = learning.unlearn
    learned_files = learning.learned_files
    add_outlines = learning.add_outlines
    link_outlines = learning.link_outlines

    lenses = lenses_operations.lenses
    lens = lenses_operations.lens
    lens_terms = lenses_operations.lens_terms
    export_lens = lenses_operations.export_lens
    create_lens = lenses_operations.create_lens
    import_lens = lenses_operations.import_lens
    delete_lens = lenses_operations.delete_lens

    entries = listing.entries
    tally = listing.tally
    usage = listing.usage
    rivalries = listing.rivalries

    init = maintaining.init
    transfer = maintaining.transfer
    health = maintaining.health
    lint = maintaining.lint
    doctor = maintaining.doctor
    reindex = maintaining.reindex

    sync_init = mirroring.sync_init
    sync = mirroring.sync
    wake = mirroring.wake

    add_decision = noting.add_decision
    decisions = noting.decisions
    add_contact = noting.add_contact
    contacts = noting.contacts
    contact = noting.contact

    preferences = preferences_operations.preferences
    add_preference = preferences_operations.add_preference
    correct_preference = preferences_operations.correct_preference
    confirm_preferences = preferences_operations.confirm_preferences
    starter_preferences = preferences_operations.starter_preferences
    accept_starter_preferences = preferences_operations.accept_starter_preferences

    scan_projects = projects_operations.scan_projects
    index_projects = projects_operations.index_projects
    projects = projects_operations.projects
    project = projects_operations.project

    capture = proposing.capture
    feedback = proposing.feedback

    render = publishing.render
    digest = publishing.digest
    commit = publishing.commit

    recall = reading.recall
    answer = reading.answer
    brief = reading.brief
    search = reading.search
    relations = reading.relations

    receipts = receipts_operations.receipts

    scopes_in_use = repositories.scopes_in_use

    retract = revising.retract
    revise = revising.revise

    list_scopes = scope_admin.list_scopes
    move_scope = scope_admin.move_scope

    list_skills = skills_operations.list_skills
    approve_skill = skills_operations.approve_skill
    install_skill = skills_operations.install_skill
    uninstall_skill = skills_operations.uninstall_skill
    archive_skill = skills_operations.archive_skill
    edit_skill_from = skills_operations.edit_skill_from

    skills = skills_in_ledger.skills
    skill = skills_in_ledger.skill
    new_skill = skills_in_ledger.new_skill
    edit_skill = skills_in_ledger.edit_skill
    rebuild_skill = skills_in_ledger.rebuild_skill
    add_skill_version = skills_in_ledger.add_skill_version
    withdraw_skill = skills_in_ledger.withdraw_skill

    ingest_sessions = transcripts.ingest_sessions
    follow_session = transcripts.follow_session
    add_turns = transcripts.add_turns

    create_rule = verifying.create_rule
    delete_rule = verifying.delete_rule
    rules = verifying.rules
    rule = verifying.rule
    query_rule = verifying.query_rule
    verify = verifying.verify

    pr_verify = verifying_changes.pr_verify
    check_change = verifying_changes.check_change
