export const SITE_KINDS = [
  'github',
  'obsidian',
  'foam',
  'mkdocs',
  'docusaurus',
  'vitepress',
  'jekyll',
  'hugo',
  'quarto',
] as const
export type SiteName = (typeof SITE_KINDS)[number]
