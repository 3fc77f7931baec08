"""`AsyncBrain`: each operation as an `async` method. `make generate` writes it."""

from brainconnect.async_session import AsyncSession, awaitable
from brainconnect.brain import Brain


class AsyncBrain(AsyncSession):
    """A `Brain` for asyncio: it takes the same arguments, and each operation is awaited.

    The ledger is opened by `async with`, or else by the first call. That and every call run in a
    worker thread. A call that is cancelled once it has started still runs to its end.
    """

    anchors_of = awaitable(Brain.anchors_of)
    report_sightings = awaitable(Brain.report_sightings)

    scopes_in_use = awaitable(Brain.scopes_in_use)
    whoami = awaitable(Brain.whoami)
    status = awaitable(Brain.status)

    entries = awaitable(Brain.entries)
    tally = awaitable(Brain.tally)
    usage = awaitable(Brain.usage)
    rivalries = awaitable(Brain.rivalries)

    capture = awaitable(Brain.capture)
    feedback = awaitable(Brain.feedback)

    pending = awaitable(Brain.pending)
    proposals = awaitable(Brain.proposals)
    candidate = awaitable(Brain.candidate)
    queue = awaitable(Brain.queue)
    claims = awaitable(Brain.claims)
    claim = awaitable(Brain.claim)
    contradictions = awaitable(Brain.contradictions)
    inbox = awaitable(Brain.inbox)
    cards = awaitable(Brain.cards)
    versions = awaitable(Brain.versions)

    recall = awaitable(Brain.recall)

    promote = awaitable(Brain.promote)
    reject = awaitable(Brain.reject)
    supersede = awaitable(Brain.supersede)
    edit = awaitable(Brain.edit)
    split = awaitable(Brain.split)
    retag = awaitable(Brain.retag)
    rescope = awaitable(Brain.rescope)
    rate = awaitable(Brain.rate)
    confirm = awaitable(Brain.confirm)
    archive = awaitable(Brain.archive)
    resolve = awaitable(Brain.resolve)
    decide = awaitable(Brain.decide)
    undo = awaitable(Brain.undo)

    retract = awaitable(Brain.retract)
    revise = awaitable(Brain.revise)

    rivals = awaitable(Brain.rivals)
    settle = awaitable(Brain.settle)

    answer = awaitable(Brain.answer)
    brief = awaitable(Brain.brief)
    search = awaitable(Brain.search)

    create_token = awaitable(Brain.create_token)
    tokens = awaitable(Brain.tokens)
    rotate_token = awaitable(Brain.rotate_token)
    revoke_token = awaitable(Brain.revoke_token)
    audit = awaitable(Brain.audit)
    exposure = awaitable(Brain.exposure)

    add_fact = awaitable(Brain.add_fact)
    add_document = awaitable(Brain.add_document)

    doctor = awaitable(Brain.doctor)

    init = awaitable(Brain.init)
    health = awaitable(Brain.health)
    reindex = awaitable(Brain.reindex)

    lint = awaitable(Brain.lint)

    backup = awaitable(Brain.backup)
    restore = awaitable(Brain.restore)
    transfer = awaitable(Brain.transfer)

    browse = awaitable(Brain.browse)
    browse_filters = awaitable(Brain.browse_filters)
    change_facts = awaitable(Brain.change_facts)

    anchor = awaitable(Brain.anchor)
    unanchor = awaitable(Brain.unanchor)
    check_anchors = awaitable(Brain.check_anchors)

    masked_code = awaitable(Brain.masked_code)
    sentinels = awaitable(Brain.sentinels)
    file_concepts = awaitable(Brain.file_concepts)

    add_concept = awaitable(Brain.add_concept)
    add_edge = awaitable(Brain.add_edge)

    ask = awaitable(Brain.ask)
    embed_concepts = awaitable(Brain.embed_concepts)

    update_concept = awaitable(Brain.update_concept)
    update_edge = awaitable(Brain.update_edge)
    delete_concept = awaitable(Brain.delete_concept)
    delete_edge = awaitable(Brain.delete_edge)

    learn = awaitable(Brain.learn)
    prune = awaitable(Brain.prune)
    unlearn = awaitable(Brain.unlearn)
    learned_files = awaitable(Brain.learned_files)
    add_outlines = awaitable(Brain.add_outlines)
    link_outlines = awaitable(Brain.link_outlines)

    concept = awaitable(Brain.concept)
    concepts = awaitable(Brain.concepts)
    edges = awaitable(Brain.edges)
    neighbors = awaitable(Brain.neighbors)
    graph_summary = awaitable(Brain.graph_summary)

    lenses = awaitable(Brain.lenses)
    lens = awaitable(Brain.lens)
    lens_terms = awaitable(Brain.lens_terms)
    export_lens = awaitable(Brain.export_lens)
    create_lens = awaitable(Brain.create_lens)
    import_lens = awaitable(Brain.import_lens)
    delete_lens = awaitable(Brain.delete_lens)

    pr_verify = awaitable(Brain.pr_verify)
    check_change = awaitable(Brain.check_change)

    create_rule = awaitable(Brain.create_rule)
    delete_rule = awaitable(Brain.delete_rule)
    rules = awaitable(Brain.rules)
    rule = awaitable(Brain.rule)
    query_rule = awaitable(Brain.query_rule)
    verify = awaitable(Brain.verify)

    curate = awaitable(Brain.curate)
    apply_curation = awaitable(Brain.apply_curation)
    consolidate = awaitable(Brain.consolidate)
    apply_consolidation = awaitable(Brain.apply_consolidation)
    decay = awaitable(Brain.decay)
    apply_decay = awaitable(Brain.apply_decay)

    waiting_documents = awaitable(Brain.waiting_documents)
    document_card = awaitable(Brain.document_card)
    decide_documents = awaitable(Brain.decide_documents)
    followed_documents = awaitable(Brain.followed_documents)
    report_document = awaitable(Brain.report_document)
    compare_document = awaitable(Brain.compare_document)

    erase = awaitable(Brain.erase)

    export = awaitable(Brain.export)

    history = awaitable(Brain.history)
    history_turns = awaitable(Brain.history_turns)
    earlier_error = awaitable(Brain.earlier_error)

    briefing = awaitable(Brain.briefing)
    remind = awaitable(Brain.remind)
    remind_of_file = awaitable(Brain.remind_of_file)
    glance = awaitable(Brain.glance)

    find_knowledge = awaitable(Brain.find_knowledge)
    import_path = awaitable(Brain.import_path)
    import_files = awaitable(Brain.import_files)

    put_item = awaitable(Brain.put_item)
    delete_item = awaitable(Brain.delete_item)
    get_item = awaitable(Brain.get_item)
    find_items = awaitable(Brain.find_items)
    item_namespaces = awaitable(Brain.item_namespaces)

    start_lane = awaitable(Brain.start_lane)
    add_lane_event = awaitable(Brain.add_lane_event)
    update_lane = awaitable(Brain.update_lane)
    wrap_lane = awaitable(Brain.wrap_lane)
    propose_from_lane = awaitable(Brain.propose_from_lane)
    lane = awaitable(Brain.lane)
    lanes = awaitable(Brain.lanes)

    advise = awaitable(Brain.advise)
    triage_by_rule = awaitable(Brain.triage_by_rule)
    to_triage = awaitable(Brain.to_triage)
    triage = awaitable(Brain.triage)
    triaged = awaitable(Brain.triaged)
    adjudicate_by_rule = awaitable(Brain.adjudicate_by_rule)
    to_adjudicate = awaitable(Brain.to_adjudicate)
    advise_on_contradiction = awaitable(Brain.advise_on_contradiction)
    escalations = awaitable(Brain.escalations)
    advise_on_escalation = awaitable(Brain.advise_on_escalation)
    close_escalation = awaitable(Brain.close_escalation)
    topics = awaitable(Brain.topics)
    save_writeup = awaitable(Brain.save_writeup)
    writeups = awaitable(Brain.writeups)

    sync_init = awaitable(Brain.sync_init)
    sync = awaitable(Brain.sync)
    wake = awaitable(Brain.wake)

    add_decision = awaitable(Brain.add_decision)
    decisions = awaitable(Brain.decisions)
    add_contact = awaitable(Brain.add_contact)
    contacts = awaitable(Brain.contacts)
    contact = awaitable(Brain.contact)

    overview = awaitable(Brain.overview)
    fact = awaitable(Brain.fact)
    graph = awaitable(Brain.graph)
    relations = awaitable(Brain.relations)

    preferences = awaitable(Brain.preferences)
    add_preference = awaitable(Brain.add_preference)
    correct_preference = awaitable(Brain.correct_preference)
    confirm_preferences = awaitable(Brain.confirm_preferences)
    starter_preferences = awaitable(Brain.starter_preferences)
    accept_starter_preferences = awaitable(Brain.accept_starter_preferences)

    scan_projects = awaitable(Brain.scan_projects)
    index_projects = awaitable(Brain.index_projects)
    projects = awaitable(Brain.projects)
    project = awaitable(Brain.project)

    receipts = awaitable(Brain.receipts)

    list_scopes = awaitable(Brain.list_scopes)
    move_scope = awaitable(Brain.move_scope)
    scopes = awaitable(Brain.scopes)

    skills = awaitable(Brain.skills)
    skill = awaitable(Brain.skill)
    new_skill = awaitable(Brain.new_skill)
    edit_skill = awaitable(Brain.edit_skill)
    rebuild_skill = awaitable(Brain.rebuild_skill)
    add_skill_version = awaitable(Brain.add_skill_version)
    withdraw_skill = awaitable(Brain.withdraw_skill)
    list_skills = awaitable(Brain.list_skills)
    approve_skill = awaitable(Brain.approve_skill)
    install_skill = awaitable(Brain.install_skill)
    uninstall_skill = awaitable(Brain.uninstall_skill)
    archive_skill = awaitable(Brain.archive_skill)
    edit_skill_from = awaitable(Brain.edit_skill_from)

    add = awaitable(Brain.add)
    transcribe = awaitable(Brain.transcribe)
    drop = awaitable(Brain.drop)
    sync_bookmarks = awaitable(Brain.sync_bookmarks)
    websearch = awaitable(Brain.websearch)
    add_text = awaitable(Brain.add_text)
    note_bookmark = awaitable(Brain.note_bookmark)

    sources = awaitable(Brain.sources)
    source = awaitable(Brain.source)
    next_piece = awaitable(Brain.next_piece)
    file_claims = awaitable(Brain.file_claims)
    note_problem = awaitable(Brain.note_problem)
    reject_source = awaitable(Brain.reject_source)
    reopen_source = awaitable(Brain.reopen_source)
    search_sources = awaitable(Brain.search_sources)
    gate = awaitable(Brain.gate)
    file_evidence = awaitable(Brain.file_evidence)
    index_evidence = awaitable(Brain.index_evidence)

    ingest_sessions = awaitable(Brain.ingest_sessions)
    follow_session = awaitable(Brain.follow_session)
    add_turns = awaitable(Brain.add_turns)

    add_messages = awaitable(Brain.add_messages)
    export_user = awaitable(Brain.export_user)
    erase_user = awaitable(Brain.erase_user)

    render = awaitable(Brain.render)
    digest = awaitable(Brain.digest)
    commit = awaitable(Brain.commit)

    propose_wish = awaitable(Brain.propose_wish)
