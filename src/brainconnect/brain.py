"""`Brain`: a session with each operation as a method. `make generate` writes it."""

from brainconnect.core.model.agent_tool import AgentTool
from brainconnect.core.operations import anchors as core_anchors
from brainconnect.core.operations import identity as core_identity
from brainconnect.core.operations import listing as core_listing
from brainconnect.core.operations import propose as core_propose
from brainconnect.core.operations import queue as core_queue
from brainconnect.core.operations import recall as core_recall
from brainconnect.core.operations import review as core_review
from brainconnect.core.operations import revise as core_revise
from brainconnect.core.operations import rivals as core_rivals
from brainconnect.core.operations import search as core_search
from brainconnect.core.operations.session import Session
from brainconnect.features.access import operations as access_operations
from brainconnect.features.adding import operations as adding_operations
from brainconnect.features.admin.operations import doctor as admin_doctor
from brainconnect.features.admin.operations import installation as admin_installation
from brainconnect.features.admin.operations import lint as admin_lint
from brainconnect.features.backups import operations as backups_operations
from brainconnect.features.browsing import operations as browsing_operations
from brainconnect.features.code.anchors import operations as anchors_operations
from brainconnect.features.code.descriptions import operations as descriptions_operations
from brainconnect.features.code.graph.operations import add as graph_add
from brainconnect.features.code.graph.operations import ask as graph_ask
from brainconnect.features.code.graph.operations import edit as graph_edit
from brainconnect.features.code.graph.operations import learn as graph_learn
from brainconnect.features.code.graph.operations import read as graph_read
from brainconnect.features.code.lenses import operations as lenses_operations
from brainconnect.features.code.rules.operations import check_change as rules_check_change
from brainconnect.features.code.rules.operations import verify as rules_verify
from brainconnect.features.curation import operations as curation_operations
from brainconnect.features.documents import operations as documents_operations
from brainconnect.features.erasure import operations as erasure_operations
from brainconnect.features.exporting import operations as exporting_operations
from brainconnect.features.history import operations as history_operations
from brainconnect.features.hooks import operations as hooks_operations
from brainconnect.features.importing import operations as importing_operations
from brainconnect.features.items import operations as items_operations
from brainconnect.features.lanes import operations as lanes_operations
from brainconnect.features.librarian import operations as librarian_operations
from brainconnect.features.mirror import operations as mirror_operations
from brainconnect.features.notes import operations as notes_operations
from brainconnect.features.overview import operations as overview_operations
from brainconnect.features.preferences import operations as preferences_operations
from brainconnect.features.projects import operations as projects_operations
from brainconnect.features.receipts import operations as receipts_operations
from brainconnect.features.scopes import operations as scopes_operations
from brainconnect.features.skills import operations as skills_operations
from brainconnect.features.sources.operations import add as sources_add
from brainconnect.features.sources.operations import extract as sources_extract
from brainconnect.features.transcripts import operations as transcripts_operations
from brainconnect.features.users import operations as users_operations
from brainconnect.features.wiki import operations as wiki_operations
from brainconnect.features.wishes import operations as wishes_operations


class Brain(Session):
    """Opens the ledger, creating it on first use, and acts as the operating system's user.

    With `url`, or BRAINCONNECT_URL and no `db`, it calls a server and acts as its token.
    Hand an agent's code a `Brain(role="agent")`: it can propose and recall, and nothing else.
    `scope` replaces the current git repository as the default scope. With `user:NAME` it acts as
    that user alone, so an application can serve many users from one ledger. One `Brain` can be
    shared between threads, and any number of processes can open the same ledger.

    `role` can only lower a token's rights. Through a server, acting as `user:NAME` makes the author
    TOKEN/NAME. Set `working_folder` to have anchors and code paths start in another folder.
    """

    def tools(self) -> list[AgentTool[str]]:
        """Return an agent's tools as plain functions, each with its JSON schema in `.schema`.

        They have at most an agent's rights. Those of a user's view stay in that user's memory.
        """
        from brainconnect.mcp.functions import make_functions  # Slow: the MCP SDK.

        return make_functions(self)

    anchors_of = core_anchors.anchors_of
    report_sightings = core_anchors.report_sightings

    scopes_in_use = core_identity.scopes_in_use
    whoami = core_identity.whoami
    status = core_identity.status

    entries = core_listing.entries
    tally = core_listing.tally
    usage = core_listing.usage
    rivalries = core_listing.rivalries

    capture = core_propose.capture
    feedback = core_propose.feedback

    pending = core_queue.pending
    proposals = core_queue.proposals
    candidate = core_queue.candidate
    queue = core_queue.queue
    claims = core_queue.claims
    claim = core_queue.claim
    contradictions = core_queue.contradictions
    inbox = core_queue.inbox
    cards = core_queue.cards
    versions = core_queue.versions

    recall = core_recall.recall

    promote = core_review.promote
    reject = core_review.reject
    supersede = core_review.supersede
    edit = core_review.edit
    split = core_review.split
    retag = core_review.retag
    rescope = core_review.rescope
    rate = core_review.rate
    confirm = core_review.confirm
    archive = core_review.archive
    resolve = core_review.resolve
    decide = core_review.decide
    undo = core_review.undo

    retract = core_revise.retract
    revise = core_revise.revise

    rivals = core_rivals.rivals
    settle = core_rivals.settle

    answer = core_search.answer
    brief = core_search.brief
    search = core_search.search

    create_token = access_operations.create_token
    tokens = access_operations.tokens
    rotate_token = access_operations.rotate_token
    revoke_token = access_operations.revoke_token
    audit = access_operations.audit
    exposure = access_operations.exposure

    add_fact = adding_operations.add_fact
    add_document = adding_operations.add_document

    doctor = admin_doctor.doctor

    init = admin_installation.init
    health = admin_installation.health
    reindex = admin_installation.reindex

    lint = admin_lint.lint

    backup = backups_operations.backup
    restore = backups_operations.restore
    transfer = backups_operations.transfer

    browse = browsing_operations.browse
    browse_filters = browsing_operations.browse_filters
    change_facts = browsing_operations.change_facts

    anchor = anchors_operations.anchor
    unanchor = anchors_operations.unanchor
    check_anchors = anchors_operations.check_anchors

    masked_code = descriptions_operations.masked_code
    sentinels = descriptions_operations.sentinels
    file_concepts = descriptions_operations.file_concepts

    add_concept = graph_add.add_concept
    add_edge = graph_add.add_edge

    ask = graph_ask.ask
    embed_concepts = graph_ask.embed_concepts

    update_concept = graph_edit.update_concept
    update_edge = graph_edit.update_edge
    delete_concept = graph_edit.delete_concept
    delete_edge = graph_edit.delete_edge

    learn = graph_learn.learn
    prune = graph_learn.prune
    unlearn = graph_learn.unlearn
    learned_files = graph_learn.learned_files
    add_outlines = graph_learn.add_outlines
    link_outlines = graph_learn.link_outlines

    concept = graph_read.concept
    concepts = graph_read.concepts
    edges = graph_read.edges
    neighbors = graph_read.neighbors
    graph_summary = graph_read.graph_summary

    lenses = lenses_operations.lenses
    lens = lenses_operations.lens
    lens_terms = lenses_operations.lens_terms
    export_lens = lenses_operations.export_lens
    create_lens = lenses_operations.create_lens
    import_lens = lenses_operations.import_lens
    delete_lens = lenses_operations.delete_lens

    pr_verify = rules_check_change.pr_verify
    check_change = rules_check_change.check_change

    create_rule = rules_verify.create_rule
    delete_rule = rules_verify.delete_rule
    rules = rules_verify.rules
    rule = rules_verify.rule
    query_rule = rules_verify.query_rule
    verify = rules_verify.verify

    curate = curation_operations.curate
    apply_curation = curation_operations.apply_curation
    consolidate = curation_operations.consolidate
    apply_consolidation = curation_operations.apply_consolidation
    decay = curation_operations.decay
    apply_decay = curation_operations.apply_decay

    waiting_documents = documents_operations.waiting_documents
    document_card = documents_operations.document_card
    decide_documents = documents_operations.decide_documents
    followed_documents = documents_operations.followed_documents
    report_document = documents_operations.report_document
    compare_document = documents_operations.compare_document

    erase = erasure_operations.erase

    export = exporting_operations.export

    history = history_operations.history
    history_turns = history_operations.history_turns
    earlier_error = history_operations.earlier_error

    briefing = hooks_operations.briefing
    remind = hooks_operations.remind
    remind_of_file = hooks_operations.remind_of_file
    glance = hooks_operations.glance

    find_knowledge = importing_operations.find_knowledge
    import_path = importing_operations.import_path
    import_files = importing_operations.import_files

    put_item = items_operations.put_item
    delete_item = items_operations.delete_item
    get_item = items_operations.get_item
    find_items = items_operations.find_items
    item_namespaces = items_operations.item_namespaces

    start_lane = lanes_operations.start_lane
    add_lane_event = lanes_operations.add_lane_event
    update_lane = lanes_operations.update_lane
    wrap_lane = lanes_operations.wrap_lane
    propose_from_lane = lanes_operations.propose_from_lane
    lane = lanes_operations.lane
    lanes = lanes_operations.lanes

    advise = librarian_operations.advise
    triage_by_rule = librarian_operations.triage_by_rule
    to_triage = librarian_operations.to_triage
    triage = librarian_operations.triage
    triaged = librarian_operations.triaged
    adjudicate_by_rule = librarian_operations.adjudicate_by_rule
    to_adjudicate = librarian_operations.to_adjudicate
    advise_on_contradiction = librarian_operations.advise_on_contradiction
    escalations = librarian_operations.escalations
    advise_on_escalation = librarian_operations.advise_on_escalation
    close_escalation = librarian_operations.close_escalation
    topics = librarian_operations.topics
    save_writeup = librarian_operations.save_writeup
    writeups = librarian_operations.writeups

    sync_init = mirror_operations.sync_init
    sync = mirror_operations.sync
    wake = mirror_operations.wake

    add_decision = notes_operations.add_decision
    decisions = notes_operations.decisions
    add_contact = notes_operations.add_contact
    contacts = notes_operations.contacts
    contact = notes_operations.contact

    overview = overview_operations.overview
    fact = overview_operations.fact
    graph = overview_operations.graph
    relations = overview_operations.relations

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

    receipts = receipts_operations.receipts

    list_scopes = scopes_operations.list_scopes
    move_scope = scopes_operations.move_scope
    scopes = scopes_operations.scopes

    skills = skills_operations.skills
    skill = skills_operations.skill
    new_skill = skills_operations.new_skill
    edit_skill = skills_operations.edit_skill
    rebuild_skill = skills_operations.rebuild_skill
    add_skill_version = skills_operations.add_skill_version
    withdraw_skill = skills_operations.withdraw_skill
    list_skills = skills_operations.list_skills
    approve_skill = skills_operations.approve_skill
    install_skill = skills_operations.install_skill
    uninstall_skill = skills_operations.uninstall_skill
    archive_skill = skills_operations.archive_skill
    edit_skill_from = skills_operations.edit_skill_from

    add = sources_add.add
    transcribe = sources_add.transcribe
    drop = sources_add.drop
    sync_bookmarks = sources_add.sync_bookmarks
    websearch = sources_add.websearch
    add_text = sources_add.add_text
    note_bookmark = sources_add.note_bookmark

    sources = sources_extract.sources
    source = sources_extract.source
    next_piece = sources_extract.next_piece
    file_claims = sources_extract.file_claims
    note_problem = sources_extract.note_problem
    reject_source = sources_extract.reject_source
    reopen_source = sources_extract.reopen_source
    search_sources = sources_extract.search_sources
    gate = sources_extract.gate
    file_evidence = sources_extract.file_evidence
    index_evidence = sources_extract.index_evidence

    ingest_sessions = transcripts_operations.ingest_sessions
    follow_session = transcripts_operations.follow_session
    add_turns = transcripts_operations.add_turns

    add_messages = users_operations.add_messages
    export_user = users_operations.export_user
    erase_user = users_operations.erase_user

    render = wiki_operations.render
    digest = wiki_operations.digest
    commit = wiki_operations.commit

    propose_wish = wishes_operations.propose_wish
