/** How hard a model may be asked to think, least first. It has no imports, since the browser uses it too. */
export const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'] as const
