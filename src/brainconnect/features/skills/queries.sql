-- name: skills
SELECT id, uid, name, scope, status, created_by, created_at, updated_at,
    description, body, allowed_tools, basis
FROM skills WHERE CAST(:name AS TEXT) IS NULL OR name = :name;

-- name: skill_versions
SELECT skill_id, version, approved_by, approved_at, note, description, body, allowed_tools, basis
FROM skill_versions WHERE skill_id IN :ids ORDER BY skill_id, version;

-- name: next_skill_id
SELECT coalesce(max(id), 0) + 1 FROM skills;

-- name: put_skill
INSERT INTO skills (
    id, uid, name, scope, status, created_by, created_at, updated_at,
    description, body, allowed_tools, basis
) VALUES (
    :id, :uid, :name, :scope, :status, :created_by, :created_at, :updated_at,
    :description, :body, :allowed_tools, :basis
)
ON CONFLICT (id) DO UPDATE SET scope = excluded.scope, status = excluded.status,
    updated_at = excluded.updated_at, description = excluded.description, body = excluded.body,
    allowed_tools = excluded.allowed_tools, basis = excluded.basis;

-- name: put_skill_version
INSERT INTO skill_versions (
    skill_id, version, approved_by, approved_at, note, description, body, allowed_tools, basis
) VALUES (
    :skill_id, :version, :approved_by, :approved_at, :note,
    :description, :body, :allowed_tools, :basis
)
ON CONFLICT (skill_id, version) DO UPDATE SET note = excluded.note,
    description = excluded.description, body = excluded.body,
    allowed_tools = excluded.allowed_tools, basis = excluded.basis;
